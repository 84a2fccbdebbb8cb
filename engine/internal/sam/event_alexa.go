package sam

func expandAlexaEvent(e event) {
	e.target.permit(e.id+"Permission", "alexa-appkit.amazon.com", e.pick("SkillId>EventSourceToken"))
}
