import Commands
import Platform

Host.prepare()
spawn {
  let arguments = Array(CommandLine.arguments.dropFirst())
  Host.exit(await CommandLineTool(in: .session).run(arguments))
}
MainLoop.run()
