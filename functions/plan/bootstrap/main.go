// Command bootstrap is the plan function's executable.
package main

import (
	"updraft/functions"
	"updraft/functions/plan"
)

func main() { functions.Main(plan.New) }
