from voxtune.cli.app import main

main()
