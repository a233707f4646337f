"""`python -m segue`, which is how `accelerate launch -m segue` starts each process."""

from segue.cli import main

main()
