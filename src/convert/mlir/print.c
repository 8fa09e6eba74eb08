// Prints a module: its attributes, its graph, and its functions.

#include "convert/mlir/body.h"
#include "convert/mlir/mlir.h"
#include "convert/mlir/module_attrs.h"

// Takes the next gradient if it is that of `function`. Those in this order can stand with their
// functions, as TFG has them.
static const char *take_gradient(const floe_function *function, size_t *taken) {
  const floe_module *module = function->module;
  if (*taken == module->gradients.count ||
      !floe_text_equal(module->gradients.items[*taken].function, function->def.name)) {
    return NULL;
  }
  return module->gradients.items[(*taken)++].gradient;
}

static floe_status print_graph(floe_mlir_printer *printer, const floe_module *module) {
  floe_mlir_print_line(printer);
  floe_buffer_printf(&printer->text, "tfg.graph #tf_type.version<producer = %d, min_consumer = %d",
                     module->producer, module->min_consumer);
  for (size_t i = 0; i < module->bad_consumers.count; i++) {
    floe_mlir_print_text(printer, i ? ", " : ", bad_consumers = [");
    floe_mlir_print_integer(printer, module->bad_consumers.items[i]);
  }
  floe_mlir_print_text(printer, module->bad_consumers.count ? "]>" : ">");
  return floe_mlir_print_body(printer, module->main);
}

static floe_status print_module(floe_mlir_printer *printer, floe_module *module) {
  size_t gradients = 0;
  for (size_t i = 0; i < module->functions.count; i++) {
    FLOE_TRY(floe_function_load(module->functions.items[i]));
    take_gradient(module->functions.items[i], &gradients);
  }
  floe_mlir_print_text(printer, "module attributes ");
  FLOE_TRY(floe_mlir_print_module_attrs(printer, module, gradients));
  floe_mlir_print_text(printer, " {");
  printer->indent++;
  FLOE_TRY(print_graph(printer, module));
  gradients = 0;
  for (size_t i = 0; i < module->functions.count; i++) {
    const floe_function *function = module->functions.items[i];
    floe_mlir_print_line(printer);
    floe_mlir_print_text(printer, "tfg.func ");
    FLOE_TRY(floe_mlir_print_signature(printer, function, take_gradient(function, &gradients)));
    FLOE_TRY(floe_mlir_print_body(printer, function->body));
  }
  floe_mlir_print_text(printer, "\n}\n");
  return floe_mlir_flush(printer, 0);
}

floe_status floe_mlir_print(floe_module *module, floe_sink *sink) {
  floe_mlir_printer printer = {.sink = sink};
  floe_status status = print_module(&printer, module);
  floe_buffer_free(&printer.text);
  return status;
}
