// The floor for the window's benchmarks: a libadwaita window of the same size, with nothing in it.
#include <adwaita.h>

int main(void) {
  adw_init();
  GtkWindow *window = GTK_WINDOW(adw_window_new());
  gtk_window_set_default_size(window, 1060, 680);
  adw_window_set_content(ADW_WINDOW(window), adw_header_bar_new());
  gtk_window_present(window);
  for (;;) g_main_context_iteration(NULL, TRUE);
}
