import sys

from focused._cli import main

if __name__ == "__main__":
    sys.exit(main())
