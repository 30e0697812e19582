/// The files of `packaging/` that the binary needs wherever it is. `@CKBELL@` stands for its path.
package enum PackagedFile {
  case desktopEntry, autostartEntry, busService, systemdUnit, icon, busInterface

  package var text: String {
    let bytes =
      switch self {
      case .desktopEntry: PackageResources.org_ckbell_Agent_desktop
      case .autostartEntry: PackageResources.autostart_desktop
      case .busService: PackageResources.org_ckbell_Agent_service
      case .systemdUnit: PackageResources.ckbell_service
      case .icon: PackageResources.org_ckbell_Agent_svg
      case .busInterface: PackageResources.org_ckbell_Agent_xml
      }
    return String(decoding: bytes, as: UTF8.self)
  }
}

/// The release. The Makefile reads it from here.
package let version: String = "0.4.0"
