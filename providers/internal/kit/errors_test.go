package kit_test

import (
	"testing"

	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

func TestRefusalsThatPass(t *testing.T) {
	for _, c := range []struct {
		code, message string
		want          providers.Class
	}{
		{"AccessDeniedException", "Neither the global service principal states.amazonaws.com, nor the regional one is authorized to assume the provided role.", providers.Transient},
		{"AccessDeniedException", "The specified KMS key does not exist or is not allowed to be used with Arn 'a'", providers.Transient},
		{"AccessDeniedException", "User: u is not authorized to perform: states:CreateStateMachine", providers.Denied},
		{"ServiceAccessDeniedException", "ECS could not use the infrastructure role", providers.Transient},
		{"InvalidInputException", "The security token included in the request is invalid.", providers.Transient},
		{"UnrecognizedClientException", "The security token included in the request is invalid.", providers.Terminal},
		{"ValidationException", "Role validation failed for arn:aws:iam::123456789012:role/r", providers.Transient},
		{"InvalidParameterValueException", "The destination ARN arn:aws:sqs:us-east-1:123456789012:q is invalid.", providers.Transient},
		{"InvalidAttributeValue", "Invalid value for the parameter Policy.", providers.Transient},
		{"InvalidParameterValue", "Value v for parameter RedrivePolicy is invalid. Reason: Dead letter target does not exist.", providers.Transient},
		{"InvalidParameterException", "Invalid parameter at 'PolicyText' failed to satisfy constraint: 'Invalid repository policy provided'", providers.Transient},
		{"InvalidParameterValueException", "The provided principal was invalid. Please check the principal and try again.", providers.Transient},
		{"InvalidParameterValueException", "Your request has been throttled by EC2, please make sure you have enough API rate limit.", providers.Throttled},
		{"LimitExceededException", "Subscriber limit exceeded: Table tags are being updated: t", providers.Transient},
		{"LimitExceededException", "Subscriber limit exceeded: Updates to TableClass are limited to 2 times in 30 day(s).", providers.Terminal},
	} {
		assert.Equal(t, c.want, kit.Classify(&smithy.GenericAPIError{Code: c.code, Message: c.message}, nil).Class, c.message)
	}
}

func TestAConflictIsToldFromOtherRefusalsThatPass(t *testing.T) {
	for refusal, conflict := range map[smithy.GenericAPIError]bool{
		{Code: "ConflictException", Message: "Unable to complete operation due to concurrent modification."}: true,
		{Code: "ConcurrentModification"}: true,
		{Code: "OperationAborted"}:       true,
		{Code: "DependencyViolation"}:    false,
		{Code: "InvalidParameterValueException", Message: "The role cannot be assumed by Lambda."}: false,
	} {
		found := kit.Classify(&refusal, nil)
		assert.Equal(t, providers.Transient, found.Class, refusal.Code)
		assert.Equal(t, conflict, found.Conflict, refusal.Code)
	}
}
