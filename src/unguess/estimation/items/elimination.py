"""Takes the items out of the linear system of a step."""

from unguess.runtime.arrays import Floats
from unguess.runtime.compiled import compiled


@compiled
def eliminate(blocks: Floats, diagonal: Floats, border: Floats, inverses: Floats, carried: Floats) -> None:
    """Invert each item's small block, with `diagonal` (names, items) added, and multiply its `border` by that."""
    size = min(len(diagonal), 4)
    for j in range(len(blocks)):
        own = inverses[j]
        for row in range(size):
            for column in range(size):
                own[row, column] = blocks[j, row, column]
            own[row, row] += 1e-10 * own[row, row] + diagonal[row, j]
        for pivot in range(size):  # Gauss-Jordan, in place.
            scale, own[pivot, pivot] = 1 / own[pivot, pivot], 1.0
            for column in range(size):
                own[pivot, column] *= scale
            for row in range(size):
                if row != pivot:
                    factor, own[row, pivot] = own[row, pivot], 0.0
                    for column in range(size):
                        own[row, column] -= factor * own[pivot, column]
        for row in range(size):
            for move in range(border.shape[2]):
                total = 0.0
                for column in range(size):
                    total += own[row, column] * border[j, column, move]
                carried[j, row, move] = total
