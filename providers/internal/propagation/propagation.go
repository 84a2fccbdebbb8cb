// Package propagation recognizes how services say that a new role or policy has not reached them yet. They give it
// whatever error code they like, so only the message tells.
package propagation

import (
	"slices"
	"strings"
)

// Suspected tells whether an error message may be due to an IAM change that is some seconds old.
func Suspected(message string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases(), func(phrase string) bool { return strings.Contains(message, phrase) })
}

// phrases are in lower case.
func phrases() []string {
	return []string{
		"authorized to assume",
		"cannot access stream",
		"cannot assume",
		"cannot be assumed",
		"could not assume",
		"could not be assumed",
		"could not deliver test message",
		"failed to assume",
		"invalid iam instance profile",
		"invalid iaminstanceprofile",
		"invalid principal",
		"invalid repository policy provided",
		"invalid value for the parameter policy",
		"is not a valid role to allow sns",
		"kms key is invalid for creategrant",
		"not authorized to create managed-rule",
		"not authorized to perform describesecuritygroups",
		"not authorized to perform: sts:assumerole",
		"please ensure the role can perform",
		"principalnotfound",
		"provided principal was invalid",
		"role arn does not have required permissions",
		"role arn value is invalid",
		"role does not have permission",
		"role is not authorized",
		"to assume the role",
		"trust policy",
		"trust relationship",
		"unable to assume",
		"unable to validate the following destination",
	}
}
