import Platform

Host.prepare()
spawn { Host.exit(await Command.main(Array(CommandLine.arguments.dropFirst()))) }
MainLoop.run()
