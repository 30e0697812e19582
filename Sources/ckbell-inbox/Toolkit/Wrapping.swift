import CAdwaita
import Platform

/// Keeps wrapped text quick to lay out, whatever a stranger has written.
extension Widget {
  /// Gives a width that does not depend on the height.
  ///
  /// A viewport or a row asks for the width that would fit its height. Each box below it then searches
  /// for the answer, and together they lay a long text out a hundred times.
  static func heightForWidth(_ child: Widget) -> Widget {
    let bin = Widget(adw_bin_get_type()).set("child", object: child)
    let layout = gtk_custom_layout_new(
      { _ in GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH },
      { bin, orientation, otherSize, least, natural, _, _ in
        let width = orientation == GTK_ORIENTATION_VERTICAL ? otherSize : -1
        gtk_widget_measure(
          gtk_widget_get_first_child(bin), orientation, width, least, natural, nil, nil)
      },
      { bin, width, height, _ in
        gtk_widget_allocate(gtk_widget_get_first_child(bin), width, height, -1, nil)
      })
    gtk_widget_set_layout_manager(bin.cast(), layout)
    return bin
  }

  /// Of a label: it wraps between words, unless its text has an endless one.
  func wrapping() -> Widget {
    receive("notify::label") { [raw = identity] _ in
      let label = OpaquePointer(bitPattern: raw)
      let isEndless = String(cString: gtk_label_get_text(label)).hasEndlessWord
      gtk_label_set_wrap_mode(label, isEndless ? PANGO_WRAP_CHAR : PANGO_WRAP_WORD_CHAR)
    }
    return set("wrap", true).set("wrap-mode", PANGO_WRAP_WORD_CHAR)
  }

  /// Of a text view, likewise.
  @discardableResult
  func wrapping(_ text: String) -> Widget {
    set("wrap-mode", text.hasEndlessWord ? GTK_WRAP_CHAR : GTK_WRAP_WORD_CHAR)
  }
}

extension String {
  /// Pango's time to wrap between words grows with the square of the longest one.
  fileprivate var hasEndlessWord: Bool {
    let longestWord = 1000
    guard utf8.count > longestWord else { return false }
    var places = [PangoLogAttr](repeating: PangoLogAttr(), count: unicodeScalars.count + 1)
    pango_get_log_attrs(self, -1, -1, nil, &places, Int32(places.count))
    return places.split { $0.is_line_break != 0 }.contains { $0.count > longestWord }
  }
}
