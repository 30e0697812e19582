import CAdwaita
import CloudKitModel
import Platform
import WindowModel

/// Owns one reference to a widget, or to another object of GTK's.
@MainLoop
final class Widget {
  /// The first argument of a signal.
  struct Argument {
    var object: Widget?
    var text: String = ""
    var number: Int = 0
  }

  nonisolated(unsafe) let raw: UnsafeMutableRawPointer

  init(retaining pointer: UnsafeMutableRawPointer) { raw = g_object_ref(pointer) }

  init(taking pointer: UnsafeMutableRawPointer) { raw = pointer }

  deinit { g_object_unref(raw) }

  /// Swift sees GTK's final classes as opaque, and the others as structures.
  func cast() -> OpaquePointer { OpaquePointer(raw) }

  func cast<Instance>() -> UnsafeMutablePointer<Instance> {
    raw.assumingMemoryBound(to: Instance.self)
  }

  var identity: Int { Int(bitPattern: raw) }

  // MARK: Properties

  func set(_ property: String, _ text: String) { shim_set_text(raw, property, text.printable) }
  func set(_ property: String, _ markup: Markup) { shim_set_text(raw, property, markup.source) }
  func set(_ property: String, _ flag: Bool) { shim_set_number(raw, property, flag ? 1 : 0) }
  func set(_ property: String, _ number: Int) { shim_set_number(raw, property, Int32(number)) }
  func set(_ property: String, object: Widget?) { shim_set_object(raw, property, object?.raw) }

  func text(_ property: String = "text") -> String {
    let value = shim_get_text(raw, property)
    defer { g_free(value) }
    return value.map { String(cString: $0) } ?? ""
  }

  func number(_ property: String) -> Int { Int(shim_get_number(raw, property)) }
  func flag(_ property: String) -> Bool { number(property) != 0 }

  /// The position of a combo row's choice.
  var selected: Int { max(number("selected"), 0) }

  var isOnScreen: Bool { gtk_widget_get_mapped(cast()) != 0 }

  /// Sets a label's text, and hides it while there is none.
  func show(_ text: String) {
    set("label", text)
    set("visible", !text.isEmpty)
  }

  func setSpokenName(_ name: String) { shim_set_spoken_name(raw, name.printableLine) }

  func setStyle(_ name: String, _ isOn: Bool = true) {
    if isOn {
      gtk_widget_add_css_class(cast(), name)
    } else {
      gtk_widget_remove_css_class(cast(), name)
    }
  }

  func focus() { gtk_widget_grab_focus(cast()) }

  func layOutAgain() { gtk_widget_queue_resize(cast()) }

  var parent: Widget? { gtk_widget_get_parent(cast()).map { Widget(retaining: $0) } }

  // MARK: Signals

  func on(_ signal: String, _ body: @escaping @MainLoop () -> Void) {
    receive(signal) { _ in body() }
  }

  /// - Parameter stops: Returns true to a signal whose result says whether it has been handled.
  func receive(
    _ signal: String, stops: Bool = false, _ body: @escaping @MainLoop (Argument) -> Void
  ) {
    let handler = Unmanaged.passRetained(SignalHandler(stops: stops, body: body))
    shim_connect(raw, signal, deliverSignal, handler.toOpaque()) { data, _ in
      data.map { Unmanaged<SignalHandler>.fromOpaque($0).release() }
    }
  }
}

extension String {
  /// For a menu or a dialog's button, where a single underscore would mark an access key.
  var withoutMnemonic: String { replacingScalars { $0 == "_" ? "__" : nil } }
}

private final class SignalHandler: Sendable {
  let stops: Bool
  let body: @MainLoop (Widget.Argument) -> Void

  init(stops: Bool, body: @escaping @MainLoop (Widget.Argument) -> Void) {
    (self.stops, self.body) = (stops, body)
  }
}

/// `values` holds the object that emits the signal, and then the signal's arguments.
private let deliverSignal: GClosureMarshal = { _, result, count, values, _, data in
  guard let data else { return }
  let handler = Unmanaged<SignalHandler>.fromOpaque(data).takeUnretainedValue()
  nonisolated(unsafe) let first = count > 1 ? values?.successor() : nil
  MainLoop.enter {
    guard let first else { return handler.body(Widget.Argument()) }
    handler.body(
      Widget.Argument(
        object: shim_value_object(first).map(Widget.init(retaining:)),
        text: shim_value_text(first).map { String(cString: $0) } ?? "",
        number: Int(shim_value_int(first))))
  }
  if handler.stops { g_value_set_boolean(result, 1) }
}
