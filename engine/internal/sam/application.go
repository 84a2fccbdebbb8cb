package sam

import (
	"strings"

	"updraft/events"
)

const applicationShape = "Location:string|map! NotificationARNs:list Parameters:map Tags:=map TimeoutInMinutes"

// expandApplication generates a nested stack.
func expandApplication(r *resource) {
	f := r.properties
	properties, tags := f.pick("Location>TemplateURL NotificationARNs Parameters TimeoutInMinutes"), createdBy("lambda")
	if location := f.at("Location").check("ApplicationId:string! SemanticVersion:string|number!"); location.exists() {
		id, version := locationText(location, "ApplicationId"), locationText(location, "SemanticVersion")
		tags["serverlessrepo:applicationId"], tags["serverlessrepo:semanticVersion"] = id, version
		switch {
		case id == "" || version == "":
		case r.in.Application == nil:
			properties["TemplateURL"] = "https://serverlessrepo.invalid/" + r.id
			location.record(&r.result.Warnings, "", events.CodeNotChecked, "is in the Serverless Application Repository, which is asked only while planning, so TemplateURL is a stand-in here")
		default:
			address, err := r.in.Application(r.id, id, version)
			if properties["TemplateURL"] = address; err != nil {
				location.report("", events.CodeLookupFailed, "could not be read from the Serverless Application Repository: "+err.Error()+
					"; check the id and the version, and that the application is public or shared with this account")
			}
		}
	}
	properties["Tags"] = tagList(tags, f.at("Tags").m)
	r.addMain(r.id, "AWS::CloudFormation::Stack", properties)
}

func locationText(location fields, key string) string {
	text, _ := textOf(location.r.lookUp(location.get(key)))
	if text == "" || strings.Contains(text, "{{resolve:") {
		location.fail(key, "must be known before anything is deployed; write it out, or use Ref to a parameter or Fn::FindInMap")
		return ""
	}
	return text
}
