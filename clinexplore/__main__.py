import sys

from clinexplore.cli import main

sys.exit(main())
