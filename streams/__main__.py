from clickprint.streams.cli.main import main

main()
