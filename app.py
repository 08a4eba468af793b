"""Open the app. This is also a Hugging Face Space's entry point."""

import sys

from clinexplore.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
