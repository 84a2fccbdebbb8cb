package sam

import (
	"maps"
	"strings"
)

// publish generates the function's version and alias, if it asks for them. Events then call the alias.
func (own *target) publish(function object) {
	f := own.properties.filled("AutoPublishAlias", "AutoPublishCodeSha256", "VersionDeletionPolicy")
	f.needs("AutoPublishAlias", "ProvisionedConcurrencyConfig", "VersionDeletionPolicy")
	updatePolicy := own.readDeploymentPreference()
	if !f.has("AutoPublishAlias") {
		for _, key := range []string{"AutoPublishAliasAllProperties", "AutoPublishCodeSha256", "VersionDescription"} {
			own.asWritten().ignore(key, "no version is published without AutoPublishAlias; add that, or remove this")
		}
		return
	}
	own.alias = f.text("AutoPublishAlias")
	suffix := strings.NewReplacer("-", "D", "_", "U").Replace(own.alias)
	if suffix == "" || alphanumeric(suffix) != suffix || strings.Trim(suffix, "0123456789") == "" {
		f.fail("AutoPublishAlias", "must be a name of letters, digits, - and _, and not only digits, since it goes into a logical id; write it out, or Ref a parameter that has a value and is not NoEcho")
	}
	versionID, aliasID := own.id+"Version"+own.versionHash(f, function), own.id+"Alias"+suffix

	properties := f.pick("VersionDescription>Description FunctionScalingConfig")
	properties["FunctionName"] = ref(own.id)
	// A version on a capacity provider keeps instances running, so it is not left behind.
	policy := "Retain"
	if f.has("CapacityProviderConfig") {
		policy = "Delete"
	}
	if !isCall(f.get("VersionDeletionPolicy")) {
		f.oneOf("VersionDeletionPolicy", "Delete", "Retain")
	}
	own.add(versionID, "AWS::Lambda::Version", properties)["DeletionPolicy"] = firstSet(f.get("VersionDeletionPolicy"), own.attributes["DeletionPolicy"], policy)

	properties = f.pick("ProvisionedConcurrencyConfig")
	properties["Name"], properties["FunctionName"], properties["FunctionVersion"] = own.alias, ref(own.id), getAtt(versionID, "Version")
	if alias := own.add(aliasID, "AWS::Lambda::Alias", properties); updatePolicy != nil {
		alias["UpdatePolicy"] = updatePolicy
	}
	own.expose("Version", versionID)
	own.expose("Alias", aliasID)
	own.name, own.arn, own.variable = ref(aliasID), ref(aliasID), aliasID
}

// versionHash returns the end of the version's id. A new id publishes a new version.
func (own *target) versionHash(f fields, function object) string {
	function["Code"] = own.fill(function["Code"])
	if isSet(f.get("AutoPublishCodeSha256")) {
		sum := f.text("AutoPublishCodeSha256")
		start := sum[:min(len(sum), 10)]
		if start == "" || alphanumeric(start) != start {
			f.fail("AutoPublishCodeSha256", "must start with ten letters and digits, since they go into a logical id; give a hash in hexadecimal, or Ref a parameter that holds one")
		}
		// Lambda publishes only a function that has changed, so the hash is also put in the description.
		switch description := function["Description"]; {
		case !isSet(description):
			function["Description"] = sum
		case isString(description):
			function["Description"] = asString(description) + " " + sum
		default:
			function["Description"] = join(" ", description, sum)
		}
		return start
	}
	if f.is("AutoPublishAliasAllProperties") {
		all := copyOf(function)
		for _, item := range asList(function["Layers"]) {
			if layer := own.sources[refName(item)]; layer != nil && layer.properties.is("PublishLambdaVersion") {
				all[layer.id] = layer.properties.m
			}
		}
		return hashed("", all)
	}
	subject := copyOf(function["Code"])
	maps.Copy(subject, asObject(function["Environment"]))
	if isSet(function["MemorySize"]) {
		subject["MemorySize"] = function["MemorySize"]
	}
	if when := asObject(function["SnapStart"])["ApplyOn"]; when != nil && when != "None" {
		subject["SnapStart"] = function["SnapStart"]
	}
	return hashed("", subject)
}
