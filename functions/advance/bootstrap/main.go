// Command bootstrap is the advance function's executable.
package main

import (
	"updraft/functions"
	"updraft/functions/advance"
)

func main() { functions.Main(advance.New) }
