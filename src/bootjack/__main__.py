from bootjack.cli.app import main

main()
