// Save a figure as PNG or SVG.
