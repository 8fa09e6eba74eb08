// Every command, once: dispatch, help, the man page and completion all read this table.

#include "command.h"

const cli_command commands[] = {
    {"show", SHOW, 1, "MODEL [-o PICTURE]", "Show what a model or a checkpoint holds",
     "floe show saved_model\n"
     "floe show model.ckpt-7.meta --outputs logits --json\n"
     "floe show model.ckpt-7\n"
     "floe show saved_model -o graph.svg\n",
     run_show},
    {"freeze", FREEZE, 1, "MODEL -o OUT", "Write the smallest self-contained form of a model",
     "floe freeze saved_model -o frozen.pb\n"
     "floe freeze model.ckpt-7.meta --outputs logits --set training=false -o f.pb\n"
     "floe freeze saved_model --verify -o frozen_model\n",
     run_freeze},
    {"run", RUN, 1, "MODEL --feed KEY=VALUE ...", "Run a model once",
     "floe run saved_model --feed image=cat.npy -o outputs.npz\n"
     "floe run classifier --feed image=@cat.jpg,@dog.jpg --pixels 0,1 --json\n"
     "floe run frozen.pb --feed 'x=[[1,2]]'\n"
     "floe run estimator --feed 'inputs=[{\"age\": 22, \"city\": [\"Oslo\"]}]'\n",
     run_run},
    {"score", SCORE, 2, "MODEL DATA... [-o OUT]",
     "Run a model over a CSV, JSON, TFRecord or NumPy file, or a folder of images",
     "floe score saved_model customers.csv -o scores.csv\n"
     "floe score frozen.pb rows.csv --columns 'features=age..income' --keep id -o scores.npz\n"
     "floe score classifier photos --pixels 0,1\n",
     run_score},
    {"serve", SERVE, 1, "MODEL", "Serve models by TensorFlow Serving's REST and gRPC protocols",
     "floe serve saved_model\n"
     "floe serve --rest_api_port=8501 --model_name=m --model_base_path=/models/m\n"
     "floe serve --help\n",
     NULL},
    {"bench", BENCH, 1, "MODEL", "Measure a model's latency",
     "floe bench saved_model --threads 1\n"
     "floe bench frozen.pb --feed image=cat.npy --profile\n",
     run_bench},
    {"compare", COMPARE, 2, "A B", "Show how a model differs from another, or from saved outputs",
     "floe compare saved_model frozen.pb --feed image=cat.npy\n"
     "floe compare saved_model --feed inputs.npz --expect outputs.npz\n",
     run_compare},
    {"opt", OPT, 1, "MODEL [--passes A,B] [-o OUT]", "Run single passes, or convert between forms",
     "floe opt graph.pb -o graph.mlir\n"
     "floe opt graph.mlir --passes constant-fold -o folded.mlir\n",
     run_opt},
    {"libtensorflow", LIBTENSORFLOW, 0, "", "Print the folder of floe's own libtensorflow.so.2",
     "LD_LIBRARY_PATH=$(floe libtensorflow) ./program\n", run_libtensorflow},
    {"completion", COMPLETION, 1, SHELLS, "Print a script that completes commands and flags",
     "source <(floe completion bash)\n"
     "floe completion zsh > \"${fpath[1]}/_floe\"\n"
     "floe completion fish > ~/.config/fish/completions/floe.fish\n",
     run_completion},
    {"man", MAN, 0, "", "Print the man page", "floe man | man -l -\n", run_man},
    {0},
};
