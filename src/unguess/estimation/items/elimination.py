"""Takes the items out of the linear system of a step."""

from unguess.runtime.arrays import Floats, Integers
from unguess.runtime.compiled import compiled


@compiled
def eliminate(
    blocks: Floats, columns: Integers, diagonal: Floats, border: Floats, inverses: Floats, follows: Floats
) -> None:
    """Invert these `columns` of each item's block, with `diagonal` added; `follows` loses that times the `border`.

    Items are the last axis of `diagonal`, `border` and `inverses`. A row of `follows` is laid out like the vector.
    """
    size, items = min(len(columns), 4), len(blocks)
    for j in range(items):
        for row in range(size):
            for column in range(size):
                inverses[row, column, j] = blocks[j, columns[row], columns[column]]
            inverses[row, row, j] += 1e-10 * inverses[row, row, j] + diagonal[row, j]
        for pivot in range(size):  # Gauss-Jordan, in place.
            scale, inverses[pivot, pivot, j] = 1 / inverses[pivot, pivot, j], 1.0
            for column in range(size):
                inverses[pivot, column, j] *= scale
            for row in range(size):
                if row != pivot:
                    factor, inverses[row, pivot, j] = inverses[row, pivot, j], 0.0
                    for column in range(size):
                        inverses[row, column, j] -= factor * inverses[pivot, column, j]
    for move in range(len(border)):
        for row in range(size):
            run = follows[move, row * items :]
            for column in range(size):
                for j in range(items):
                    run[j] -= inverses[row, column, j] * border[move, column, j]
