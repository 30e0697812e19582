/// The keys with which an account gets past a gateway in front of its server.
package struct GatewaySettings: Sendable, Equatable {
  package let headerFile: String?
  package let certificateFile: String?
  package let keyFile: String?

  init(_ reader: SectionReader) throws(ConfigurationError) {
    headerFile = try reader.path("header-file")
    certificateFile = try reader.path("client-certificate")
    keyFile = try reader.path("client-key")
    if keyFile != nil {
      _ = try reader.require("client-certificate", certificateFile, example: "~/client.pem")
    }
  }

  var files: [String?] { [headerFile, certificateFile, keyFile] }

}
