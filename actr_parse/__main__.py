from actr_parse.cli.main import main

if __name__ == "__main__":
    main()
