// passes: embed-tables  error: only as part of freezing
tfg.graph {
}
