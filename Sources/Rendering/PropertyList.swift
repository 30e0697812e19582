import CloudKitModel
import FoundationEssentials

/// A binary, XML or old-style property list, as the JSON that says the same.
package struct PropertyList: Decodable {
  package let json: JSON

  package init(_ bytes: [UInt8]) throws(ValueError) {
    do { self = try PropertyListDecoder().decode(Self.self, from: Data(bytes)) } catch {
      throw ValueError("this property list is damaged or cut short. Copy it again")
    }
  }

  package init(from decoder: any Decoder) throws {
    let value = try decoder.singleValueContainer()
    if let text = try? value.decode(String.self) {
      json = .string(text)
    } else if let number = try? value.decode(Int64.self) {
      json = .integer(number)
    } else if let number = try? value.decode(Double.self) {
      json = .number(number)
    } else if let flag = try? value.decode(Bool.self) {
      json = .bool(flag)
    } else if let list = try? value.decode([PropertyList].self) {
      json = list.map(\.json).json
    } else {
      json = (try? value.decode([String: PropertyList].self))?.mapValues(\.json).json ?? .null
    }
  }
}
