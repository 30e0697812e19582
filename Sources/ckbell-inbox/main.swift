import Platform

Host.prepare()
spawn { await Launch.main(Array(CommandLine.arguments.dropFirst())) }
MainLoop.run()
