from cotloop.cli.main import main

main()
