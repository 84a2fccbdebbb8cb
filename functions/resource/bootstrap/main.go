// Command bootstrap is the resource function's executable.
package main

import (
	"updraft/functions"
	"updraft/functions/resource"
)

func main() { functions.Main(resource.New) }
