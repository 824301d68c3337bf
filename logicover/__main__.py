from logicover.cli import main

main()
