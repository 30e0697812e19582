import CloudKitModel
import Harness
import Platform
import Testing

struct AssetTests {
  @Test func aFilesExtensionComesFromItsContentAndNeverRunsAnything() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "handler = \(s.recorder())")
      let files = [
        "png": repository + "/Sources/Commands/Demo/house.png",
        "heic": repository + "/Tests/Fixtures/house.heic",
        "pdf": try s.write("%PDF-1.4\n", to: "named.png"), "bin": "/usr/bin/true",
        "txt_page": try s.write("<!DOCTYPE html><script>1</script>", to: "page.html"),
        "txt_drawing": try s.write(
          #"<svg xmlns="http://www.w3.org/2000/svg"/>"#, to: "drawing.svg"),
        "txt_entry": try s.write("[Desktop Entry]\nExec=true\n", to: "entry.desktop"),
        "txt_script": try s.write("#!/bin/sh\ntrue\n", to: "script.sh"),
        "txt_accents": try s.write(String(repeating: "é", count: 5000), to: "accents"),
      ]
      try await s.execute(
        [s.binary, "record", "save", "Note", "--zone", "Zone"] + files.map { "\($0):asset=\($1)" })
      try await s.openItem()
      let call = try await s.call()
      for field in files.keys {
        let path = try #require(call.field(field)["path"].string)
        #expect(path.split(separator: ".").last == field.split(separator: "_").first)
      }
    }
  }

  @Test func thePageDrawsAnIPhonesPictureAndLinksToADamagedOne() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let photo = repository + "/Tests/Fixtures/house.heic"
      try Files.write(Files.read(photo, atMost: 100), to: s.root + "/cut.heic")
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "whole:asset=" + photo,
        "cut:asset=\(s.root)/cut.heic")
      try await s.openItem()
      let page = try await s.viewedPage()
      #expect(page.ranges(of: "src=\"data:image/jpeg;base64,/9j/").count == 1)
      #expect(page.ranges(of: ".heic\">").count == 1)
    }
  }
}
