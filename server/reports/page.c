#include "reports/page.h"

#include <ctype.h>

#include "floe/floe.h"
#include "models/registry.h"
#include "program/settings.h"

// A request with more values than this is made by a line of Python instead of being spelt out.
#define MAX_SPELT_VALUES 64
// What an open dimension gets, other than the first, which gets 1.
#define OPEN_SIZE 32

static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>floe serve</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>\n"
    ":root { color-scheme: light dark; --line: #8884; --shade: #8881 }\n"
    "body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto;\n"
    "  padding: 0 1rem; overflow-wrap: anywhere }\n"
    "h1 small { font-weight: normal; font-size: 1rem }\n"
    "h2 { border-top: 1px solid var(--line); padding-top: 1rem }\n"
    "h3 { margin: 1.5rem 0 0.25rem; font-size: 1rem }\n"
    "table { border-collapse: collapse }\n"
    "th, td { text-align: left; vertical-align: top; padding: 0.1rem 1.5rem 0.1rem 0 }\n"
    "th, .state { white-space: nowrap }\n"
    "code, pre { font: 0.9rem/1.5 ui-monospace, monospace }\n"
    "pre { background: var(--shade); padding: 0.75rem; border-radius: 6px; white-space: pre-wrap;\n"
    "  user-select: all }\n"
    "</style>\n";

static void write_escaped(floe_buffer *html, const char *text) {
  FLOE_SCOPED_BUFFER(printable);
  floe_buffer_append_printable(&printable, bytes_of(text));
  for (size_t i = 0; i < printable.size; i++) {
    if (strchr("<>&\"'", printable.data[i])) {
      floe_buffer_printf(html, "&#%d;", printable.data[i]);
    } else {
      floe_buffer_append_char(html, printable.data[i]);
    }
  }
}

// "<tag>text</tag>"
static void write_element(floe_buffer *html, const char *tag, const char *text) {
  floe_buffer_printf(html, "<%s>", tag);
  write_escaped(html, text);
  floe_buffer_printf(html, "</%s>", tag);
}

static void write_shell_word(floe_buffer *command, const char *text) {
  floe_buffer_append_char(command, '\'');
  for (; *text; text++) {
    floe_buffer_append(command, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
  }
  floe_buffer_append_char(command, '\'');
}

static void write_url_part(floe_buffer *url, const char *text) {
  for (; *text; text++) {
    bool is_plain = isalnum((unsigned char)*text) || strchr("-._~", *text);
    floe_buffer_printf(url, is_plain ? "%c" : "%%%02X", (unsigned char)*text);
  }
}

// An input of unknown rank gets a vector.
static int example_rank(const floe_tensor_spec *spec) {
  return spec->rank < 0 ? 1 : spec->rank;
}

static int64_t example_size(const floe_tensor_spec *spec, int axis) {
  if (spec->rank >= 0 && spec->dims[axis] >= 0) {
    return spec->dims[axis];
  }
  return axis == 0 ? 1 : OPEN_SIZE;
}

static bool is_too_large_to_spell(floe_tensor_specs inputs) {
  double total = 0;
  for (size_t i = 0; i < inputs.count; i++) {
    double count = 1;
    for (int axis = 0; axis < example_rank(&inputs.items[i]); axis++) {
      int64_t size = example_size(&inputs.items[i], axis);
      count *= size > 0 ? (double)size : 1;
    }
    total += count;
  }
  return total > MAX_SPELT_VALUES;
}

static void write_zeros(floe_buffer *body, const floe_tensor_spec *spec, int axis, bool is_python) {
  if (axis == example_rank(spec)) {
    const char *no = is_python ? "False" : "false";
    const char *zero = spec->dtype == FLOE_STRING ? "\"\"" : "0";
    floe_buffer_append_text(body, spec->dtype == FLOE_BOOL ? no : zero);
    return;
  }
  int64_t size = example_size(spec, axis);
  floe_buffer_append_char(body, '[');
  for (int64_t i = 0; i < (is_python ? 1 : size); i++) {
    floe_buffer_append_text(body, i > 0 ? ", " : "");
    write_zeros(body, spec, axis + 1, is_python);
  }
  floe_buffer_append_char(body, ']');
  if (is_python && size != 1) {
    floe_buffer_printf(body, "*%" PRId64, size);
  }
}

// As JSON, or as the Python expression that gives it.
static void write_body(floe_buffer *body, const signature *shown, bool is_python) {
  floe_buffer_append_text(body, "{\"signature_name\": ");
  floe_json_write_string(body, bytes_of(shown->key));
  floe_buffer_append_text(body, ", \"inputs\": {");
  for (size_t i = 0; i < shown->inputs.count; i++) {
    floe_buffer_append_text(body, i > 0 ? ", " : "");
    floe_json_write_string(body, bytes_of(shown->inputs.items[i].key));
    floe_buffer_append_text(body, ": ");
    write_zeros(body, &shown->inputs.items[i], 0, is_python);
  }
  floe_buffer_append_text(body, "}}");
}

static void write_command(floe_buffer *html, const char *url, const signature *shown) {
  FLOE_SCOPED_BUFFER(body);
  FLOE_SCOPED_BUFFER(command);
  if (is_too_large_to_spell(shown->inputs)) {
    floe_buffer_append_text(&body, "import json; print(json.dumps(");
    write_body(&body, shown, true);
    floe_buffer_append_text(&body, "))");
    floe_buffer_append_text(&command, "python3 -c ");
    write_shell_word(&command, floe_buffer_text(&body));
    floe_buffer_printf(&command, " | curl %s -d @-", url);
  } else {
    write_body(&body, shown, false);
    floe_buffer_printf(&command, "curl %s -d ", url);
    write_shell_word(&command, floe_buffer_text(&body));
  }
  write_element(html, "pre", floe_buffer_text(&command));
}

static void write_tensors(floe_buffer *html, const char *side, floe_tensor_specs specs) {
  for (size_t i = 0; i < specs.count; i++) {
    const floe_tensor_spec *spec = &specs.items[i];
    floe_buffer_printf(html, "<tr><th scope=\"row\">%s</th><td>", side);
    write_element(html, "code", spec->key);
    floe_buffer_printf(html, "</td><td><code>%s [%s", floe_dtype_name(spec->dtype),
                       spec->rank < 0 ? "*" : "");
    for (int axis = 0; axis < spec->rank; axis++) {
      floe_buffer_append_text(html, axis > 0 ? "," : "");
      if (spec->dims[axis] < 0) {
        floe_buffer_append_char(html, '?');
      } else {
        floe_buffer_printf(html, "%" PRId64, spec->dims[axis]);
      }
    }
    floe_buffer_printf(html, "]</code>%s</td></tr>\n", spec->has_default ? " optional" : "");
  }
}

// The newest version needs no number in its address.
static void write_signatures(floe_buffer *html, const servable *model, const char *origin,
                             bool is_newest) {
  FLOE_SCOPED_BUFFER(url);
  floe_buffer_printf(&url, "%s/v1/models/", origin);
  write_url_part(&url, model->name);
  if (!is_newest) {
    floe_buffer_printf(&url, "/versions/%" PRId64, model->version);
  }
  floe_buffer_append_text(&url, ":predict");
  for (size_t i = 0; i < model->signature_count; i++) {
    const signature *shown = &model->signatures[i];
    floe_buffer_append_text(html, "<h3>");
    write_element(html, "code", shown->key);
    floe_buffer_printf(html, " of version %" PRId64 "</h3>\n<table>\n", model->version);
    write_tensors(html, "Input", shown->inputs);
    write_tensors(html, "Output", shown->outputs);
    floe_buffer_append_text(html, "</table>\n");
    if (shown->error) {
      write_element(html, "p", shown->error->message);
    } else {
      write_command(html, floe_buffer_text(&url), shown);
    }
  }
}

static void write_version(floe_buffer *html, const model_entry *model,
                          const model_version *version) {
  floe_buffer_printf(
      html, "<tr><th scope=\"row\">Version %" PRId64 "</th><td class=\"state\">%s</td><td>",
      version->number, version_state_name(version->state));
  for (size_t i = 0; i < model->config->label_count; i++) {
    if (model->config->labels[i].version == version->number) {
      write_element(html, "code", model->config->labels[i].name);
      floe_buffer_append_char(html, ' ');
    }
  }
  write_escaped(html, version->error ? version->error->message : "");
  floe_buffer_append_text(html, "</td></tr>\n");
}

static void write_model(floe_buffer *html, const model_entry *model, const char *origin) {
  write_element(html, "h2", model->name);
  floe_buffer_append_text(html,
                          model->versions ? "\n<table>\n" : "\n<p>It has no version yet.</p>\n");
  for (const model_version *version = model->versions; version; version = version->next) {
    write_version(html, model, version);
  }
  floe_buffer_append_text(html, model->versions ? "</table>\n" : "");
  bool is_newest = true;
  for (const model_version *version = model->versions; version; version = version->next) {
    if (version->servable) {
      write_signatures(html, version->servable, origin, is_newest);
      is_newest = false;
    }
  }
}

// The address goes into a command that people paste into a shell.
static bool is_plain_host(const char *host) {
  for (const char *next = host; *next; next++) {
    if (!isalnum((unsigned char)*next) && !strchr("-._:[]", *next)) {
      return false;
    }
  }
  return host[0] != '\0';
}

void page_write(floe_buffer *html, const char *host) {
  char *origin = host && is_plain_host(host)
                     ? format_text("http://%s", host)
                     : format_text("http://localhost:%" PRId64, settings.rest_port);
  floe_buffer_printf(html, "%s<main>\n<h1>floe serve <small>%s</small></h1>\n", head,
                     floe_version());
  bool has_models = false;
  registry_lock();
  for (const model_entry *model = registry_models; model; model = model->next) {
    if (model->config) {
      write_model(html, model, origin);
      has_models = true;
    }
  }
  registry_unlock();
  floe_buffer_printf(html, "%s</main>\n</html>\n",
                     has_models ? "" : "<p>The config has no models.</p>\n");
  free(origin);
}
