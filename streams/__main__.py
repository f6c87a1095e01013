from clickprint.streams.cli import main

main()
