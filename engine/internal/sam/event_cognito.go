package sam

import (
	"slices"
	"strings"
)

const cognitoTriggers = `CreateAuthChallenge CustomMessage DefineAuthChallenge PostAuthentication PostConfirmation PreAuthentication
	PreSignUp PreTokenGeneration UserMigration VerifyAuthChallengeResponse`

// expandCognitoEvent makes the function a trigger of a user pool.
func expandCognitoEvent(e event) {
	pool := e.plain("UserPool", "AWS::Cognito::UserPool")
	if !pool.exists() {
		return
	}
	pool.checkKind("LambdaConfig", pool.get("LambdaConfig"), "=map")
	config, known := child(pool.m, "LambdaConfig"), strings.Fields(cognitoTriggers)
	for _, item := range itemsOf(e.get("Trigger")) {
		switch trigger := asString(item); {
		case !slices.Contains(known, trigger):
			e.fail("Trigger", "names something that is not a trigger%s", e.r.offer(trigger, known))
		case config[trigger] != nil:
			e.fail("Trigger", "names %s, which the user pool %s already has; a trigger calls one function, so remove one of the two", trigger, pool.r.id)
		default:
			config[trigger] = e.target.arn
		}
	}
	// SAM has one id for all of a function's pools. A second pool needs a permission of its own.
	id := e.r.id + "CognitoPermission"
	if other := referredID(asObject(asObject(e.r.resources[id])["Properties"])["SourceArn"]); other != "" && other != pool.r.id {
		id += pool.r.id
	}
	e.target.permit(id, "cognito-idp.amazonaws.com", object{"SourceArn": getAtt(pool.r.id, "Arn")})
}
