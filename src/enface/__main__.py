from enface.cli.main import main

raise SystemExit(main())
