// Command bootstrap is the trigger function's executable.
package main

import (
	"updraft/functions"
	"updraft/functions/trigger"
)

func main() { functions.Main(trigger.New) }
