"""Reads a PPM of fixtures/pages/hard/tall.html and prints the number of each band.

usage: bands.py [ROWS_PER_BAND] <picture.ppm

A band is read near its top and near its bottom, so that one that has slipped is seen.
"""

import sys

step = int(sys.argv[1]) if sys.argv[1:] else 100
picture = sys.stdin.buffer
picture.readline()
width, height = map(int, picture.readline().split())
picture.readline()
rows = [picture.read(width * 3)[30:32] for _ in range(height)]
for top in range(0, height, step):
    seen = {round(red / 12) + 20 * round(green / 12) for red, green in (rows[top + 5], rows[top + step - 6])}
    print(*sorted(seen))
