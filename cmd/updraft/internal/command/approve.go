package command

type approveCommand struct{ stackCommand }

func (approveCommand) Help() string {
	return "Give the hash of the run that needs approval. `updraft history STACK RUN` shows its plan. It is refused if that plan has changed." +
		examples("updraft approve Shop --expect-plan HASH")
}
