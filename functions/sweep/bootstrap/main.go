// Command bootstrap is the sweep function's executable.
package main

import (
	"updraft/functions"
	"updraft/functions/sweep"
)

func main() { functions.Main(sweep.New) }
