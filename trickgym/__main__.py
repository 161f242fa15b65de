from trickgym.cli import main

main()
