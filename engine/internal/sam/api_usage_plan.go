package sam

import "maps"

const sharedPrefix = "Serverless"

func (a *api) usagePlan() fields { return a.properties.at("Auth").at("UsagePlan") }

// addUsagePlan generates the API's own usage plan and key, or enrols it for the shared ones.
func (a *api) addUsagePlan() {
	plan := a.properties.at("Auth").open("UsagePlan", "CreateUsagePlan! Description Quota Tags Throttle UsagePlanName")
	prefix := a.id
	switch plan.oneOf("CreateUsagePlan", "PER_API", "SHARED", "NONE") {
	case "PER_API":
		addPlan(prefix, []*api{a}, a.top().pick("Condition DeletionPolicy UpdateReplacePolicy"))
	case "SHARED":
		prefix, a.shared = sharedPrefix, append(a.shared, a)
	default:
		return
	}
	for _, name := range []string{"UsagePlan", "UsagePlanKey", "ApiKey"} {
		a.expose(name, prefix+name)
	}
}

func (t *transform) addSharedUsagePlan() {
	if len(t.shared) == 0 {
		return
	}
	var users []*resource
	for _, a := range t.shared {
		users = append(users, a.resource)
	}
	attributes := inheritedPolicies(users)
	setCondition(attributes, t.anyOf("SharedUsagePlanCondition", conditionsOf(users)))
	addPlan(sharedPrefix, t.shared, attributes)
	users[len(users)-1].propagateTags()
}

// addPlan generates a plan and a key for the stages of some APIs, with the settings of the last.
func addPlan(prefix string, apis []*api, attributes object) {
	last := apis[len(apis)-1]
	plan, key, needs := last.usagePlan().pick("Description Quota Tags Throttle UsagePlanName"), object{"Enabled": true}, []any{}
	for _, a := range apis {
		push(plan, "ApiStages", object{"ApiId": ref(a.id), "Stage": ref(a.stageID)})
		push(key, "StageKeys", object{"RestApiId": ref(a.id), "StageName": ref(a.stageID)})
		needs = append(needs, a.id)
		if canonical(a.usagePlan().m, "") != canonical(last.usagePlan().m, "") {
			a.usagePlan().ignore("", "the shared plan has the settings of "+last.id+"; put them in Globals")
		}
	}
	add := func(name string, properties object, needs []any) {
		made := last.addShared(prefix+name, "AWS::ApiGateway::"+name, properties)
		maps.Copy(made, attributes)
		made["DependsOn"] = needs
	}
	add("UsagePlan", plan, needs)
	add("ApiKey", key, listOf(prefix+"UsagePlan"))
	add("UsagePlanKey", object{"KeyId": ref(prefix + "ApiKey"), "KeyType": "API_KEY", "UsagePlanId": ref(prefix + "UsagePlan")}, listOf(prefix+"ApiKey"))
}
