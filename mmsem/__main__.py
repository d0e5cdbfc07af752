from mmsem.cli.main import main

main()
