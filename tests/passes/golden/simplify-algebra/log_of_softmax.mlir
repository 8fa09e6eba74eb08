// passes: simplify-algebra  outputs: joined,apart,shared
tfg.graph {
  %x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}
  %alone = Softmax(%x)
  %joined = Log(%alone)
  %shared = Softmax(%joined)
  %apart = Log(%shared)
}
