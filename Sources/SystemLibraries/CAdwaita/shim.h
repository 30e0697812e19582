// What Swift cannot call: variadics, type macros and flags.

// The oldest supported releases, so that what later ones deprecate still builds without a warning.
#define GDK_VERSION_MIN_REQUIRED GDK_VERSION_4_8
#define GDK_DISABLE_DEPRECATION_WARNINGS
#define ADW_DISABLE_DEPRECATION_WARNINGS
#include <adwaita.h>

#if !GTK_CHECK_VERSION(4, 8, 0) || !ADW_CHECK_VERSION(1, 2, 0)
#error "ckbell needs GTK 4.8 and libadwaita 1.2 or later"
#endif

static inline void shim_set_text(void *object, const char *name, const char *value) {
  g_object_set(object, name, value, NULL);
}

// Also for booleans and enums.
static inline void shim_set_number(void *object, const char *name, int value) {
  g_object_set(object, name, value, NULL);
}

static inline void shim_set_object(void *object, const char *name, void *value) {
  g_object_set(object, name, value, NULL);
}

static inline char *shim_get_text(void *object, const char *name) {
  char *value = NULL;
  g_object_get(object, name, &value, NULL);
  return value;
}

static inline int shim_get_number(void *object, const char *name) {
  int value = 0;
  g_object_get(object, name, &value, NULL);
  return value;
}

static inline void shim_set_spoken(void *widget, GtkAccessibleProperty property, const char *text) {
  gtk_accessible_update_property(widget, property, text, -1);
}

static inline void *shim_object_new(GType type) {
  gpointer object = g_object_new(type, NULL);
  return g_object_is_floating(object) ? g_object_ref_sink(object) : object;
}

static inline gboolean shim_is_text(void *widget) { return GTK_IS_TEXT(widget) || GTK_IS_TEXT_VIEW(widget); }

static inline void shim_move_focus(void *widget, GtkDirectionType direction) {
  g_signal_emit_by_name(gtk_widget_get_root(widget), "move-focus", direction);
}

// `marshal` gets `data` as its last argument, whatever the signal's own arguments are.
static inline void shim_connect(void *object, const char *signal, GClosureMarshal marshal, void *data,
                                GClosureNotify release) {
  GClosure *closure = g_closure_new_simple(sizeof(GClosure), data);
  g_closure_set_meta_marshal(closure, data, marshal);
  g_closure_add_finalize_notifier(closure, data, release);
  g_signal_connect_closure(object, signal, closure, FALSE);
}

static inline void *shim_value_object(const GValue *value) {
  return G_VALUE_HOLDS_OBJECT(value) ? g_value_get_object(value) : NULL;
}

static inline const char *shim_value_text(const GValue *value) {
  if (G_VALUE_HOLDS_STRING(value)) return g_value_get_string(value);
  GVariant *variant = G_VALUE_HOLDS_VARIANT(value) ? g_value_get_variant(value) : NULL;
  return variant && g_variant_is_of_type(variant, G_VARIANT_TYPE_STRING) ? g_variant_get_string(variant, NULL) : NULL;
}

static inline int shim_value_int(const GValue *value) {
  if (G_VALUE_HOLDS_UINT(value)) return (int)g_value_get_uint(value);
  return G_VALUE_HOLDS_INT(value) ? g_value_get_int(value) : 0;
}

static inline void *shim_action_new(const char *name, gboolean takes_text) {
  return g_simple_action_new(name, takes_text ? G_VARIANT_TYPE_STRING : NULL);
}

static inline void shim_menu_append(void *menu, const char *label, const char *action, const char *target) {
  GMenuItem *item = g_menu_item_new(label, NULL);
  g_menu_item_set_action_and_target_value(item, action, target ? g_variant_new_string(target) : NULL);
  g_menu_append_item(menu, item);
  g_object_unref(item);
}

static inline void shim_select(void *list, unsigned position) {
  gtk_widget_activate_action(list, "list.select-item", "(ubb)", position, FALSE, FALSE);
}

static inline void shim_scroll_to(void *list, unsigned position) {
  gtk_widget_activate_action(list, "list.scroll-to-item", "u", position);
}

static inline void *shim_file_dialog_new(void *parent, const char *title, GtkFileChooserAction action) {
  return gtk_file_chooser_native_new(title, parent, action, NULL, NULL);
}

static inline char *shim_activation_token(void *widget) {
  GAppLaunchContext *context = G_APP_LAUNCH_CONTEXT(gdk_display_get_app_launch_context(gtk_widget_get_display(widget)));
  GAppInfo *application = g_app_info_create_from_commandline("ckbell", NULL, G_APP_INFO_CREATE_NONE, NULL);
  char *token = g_app_launch_context_get_startup_notify_id(context, application, NULL);
  g_object_unref(application);
  g_object_unref(context);
  return token;
}

static inline gboolean shim_is_wayland(void) {
  return g_str_equal(G_OBJECT_TYPE_NAME(gdk_display_get_default()), "GdkWaylandDisplay");
}

// Returns why it failed, or NULL.
static inline char *shim_copy_file(const char *path, const char *destination) {
  GFile *from = g_file_new_for_path(path);
  GFile *to = g_file_new_for_path(destination);
  GError *error = NULL;
  g_file_copy(from, to, G_FILE_COPY_OVERWRITE | G_FILE_COPY_TARGET_DEFAULT_PERMS, NULL, NULL, NULL, &error);
  char *failure = error ? g_strdup(error->message) : NULL;
  g_clear_error(&error);
  g_object_unref(from);
  g_object_unref(to);
  return failure;
}
