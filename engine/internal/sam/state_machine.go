package sam

import (
	"maps"
	"strconv"
	"strings"

	"updraft/events"
)

const stateMachineShape = `AutoPublishAlias Definition:map DefinitionSubstitutions:map DefinitionUri:string|map DeploymentPreference
	Events:=map Logging:map Name PermissionsBoundary Policies:string|list|map PropagateTags:bool Role:string RolePath Tags:=map Tracing:map
	Type UseAliasAsEventTarget:=bool`

func expandStateMachine(r *resource) {
	f := r.properties
	properties := f.pick(`DefinitionSubstitutions Logging>LoggingConfiguration Name>StateMachineName Role>RoleArn
		Tracing>TracingConfiguration Type>StateMachineType`)
	tags := tagList(createdBy("stateMachine"), f.at("Tags").m)
	properties["Tags"] = tags
	f.either("Definition", "DefinitionUri")
	properties["DefinitionS3Location"] = f.s3Location("DefinitionUri", "Bucket", "Key", "Version")
	if f.has("Definition") {
		writeDefinition(f, properties)
	}
	if f.exclusive("Role", "Policies"); f.has("Role") {
		r.ignoreRoleSettings()
	} else {
		p := r.newRole()
		if f.at("Tracing").is("Enabled") {
			p.attachXRay()
		} else if tracing := f.get("Tracing"); isCall(f.at("Tracing").get("Enabled")) || isCall(tracing) && !isNoValue(tracing) {
			f.warn("Tracing", events.CodeAmbiguousValue, "depends on a function, so SAM does not let the role send traces; write Enabled out, or add AWSXRayDaemonWriteAccess to Policies")
		}
		r.addOwnRole(p, "states", tags)
		properties["RoleArn"] = getAtt(r.id+"Role", "Arn")
	}
	r.addMain(r.id, "AWS::StepFunctions::StateMachine", properties)

	own := &target{resource: r, arn: ref(r.id), variable: r.id}
	f.needs("AutoPublishAlias", "DeploymentPreference", "UseAliasAsEventTarget")
	if f.has("AutoPublishAlias") {
		if alias := publishStateMachine(r); f.is("UseAliasAsEventTarget") {
			own.arn, own.variable = ref(alias), alias
		}
	}
	own.addEvents(stateMachineEvents())
	r.ignoreUnusedBoundary()
	r.propagateTags()
}

// writeDefinition turns the definition into text. Each function in it becomes a substitution, numbered in the order of its keys.
func writeDefinition(f fields, properties object) {
	substitutions := object{}
	var replace func(v any) any
	replace = func(v any) any {
		if isCall(v) {
			name := "definition_substitution_" + strconv.Itoa(len(substitutions)+1)
			substitutions[name] = v
			return "${" + name + "}"
		}
		switch v := v.(type) {
		case object:
			out := make(object, len(v))
			for _, key := range keys(v) {
				out[key] = replace(v[key])
			}
			return out
		case []any:
			out := make([]any, len(v))
			for i, item := range v {
				out[i] = replace(item)
			}
			return out
		}
		return v
	}
	f.checkKind("Definition", f.get("Definition"), "=map")
	lines := strings.Split(canonical(replace(f.get("Definition")), "    "), "\n")
	properties["DefinitionString"] = join("\n", listOf(lines...)...)
	if len(substitutions) > 0 {
		f.checkKind("DefinitionSubstitutions", f.get("DefinitionSubstitutions"), "=map")
		maps.Copy(substitutions, f.at("DefinitionSubstitutions").m)
		properties["DefinitionSubstitutions"] = substitutions
	}
}

// publishStateMachine generates a version and an alias, and returns the alias's id.
func publishStateMachine(r *resource) string {
	f := r.properties.filled("AutoPublishAlias")
	name := f.text("AutoPublishAlias")
	if alphanumeric(name) == "" {
		f.fail("AutoPublishAlias", "must be a name, since it goes into a logical id; write it out, or Ref a parameter that has a value and is not NoEcho")
	}
	version := r.add(r.id+"Version", "AWS::StepFunctions::StateMachineVersion", object{
		"StateMachineArn": ref(r.id), "StateMachineRevisionId": getAtt(r.id, "StateMachineRevisionId"),
	})
	for _, policy := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
		version[policy] = firstSet(version[policy], "Retain")
	}
	f.checkKind("DeploymentPreference", f.get("DeploymentPreference"), "=map")
	preference := copyOf(firstSet(f.get("DeploymentPreference"), object{"Type": "ALL_AT_ONCE"}))
	preference["StateMachineVersionArn"] = ref(r.id + "Version")
	id := r.id + "Alias" + alphanumeric(name)
	r.add(id, "AWS::StepFunctions::StateMachineAlias", object{"Name": name, "DeploymentPreference": preference})
	return id
}
