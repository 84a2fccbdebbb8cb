package plan

import (
	"strings"

	"updraft/engine/value"
	"updraft/events"
	"updraft/providers"
)

// checkService refuses a custom resource's ServiceToken and ServiceTimeout if they are malformed and depend on no
// resource. The provider checks the others when their turn comes.
func (j *judge) checkService(region string) {
	declared := j.step.Resource.Properties
	if _, _, err := providers.ServiceToken(declared["ServiceToken"], region); err != nil && isLiteral(declared["ServiceToken"]) {
		j.Errors = append(j.Errors, problem(events.CodeInvalidProperty, "", "%v", err))
	}
	if _, err := providers.ServiceTimeout(declared["ServiceTimeout"]); err != nil && isLiteral(declared["ServiceTimeout"]) {
		j.Errors = append(j.Errors, problem(events.CodeInvalidProperty, "", "%v", err))
	}
}

func isLiteral(expression any) bool {
	text, isScalar := value.Text(expression)
	return isScalar && !strings.Contains(text, "{{resolve:")
}
