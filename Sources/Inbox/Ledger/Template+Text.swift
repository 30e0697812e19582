import Configuration
import Rendering

extension Template {
  /// For people to read.
  package func text(_ values: Values) -> String { filled(values, field: \.readableText) { $0 } }
}
