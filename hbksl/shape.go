package hbksl

import (
	"net/netip"
	"strings"

	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/ioc"
)

// among reports whether word is in list, whose words each stand between two spaces.
func among(list, word string) bool {
	return word != "" && strings.Contains(list, word) && strings.Contains(list, " "+word+" ") // the first search saves a copy
}

func ending(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func isIP(host string) bool { return ioc.HostType(host).IP() }

// addresses returns the range that the value is, or that of its host's one IP address.
func (e *entry) addresses() (netip.Prefix, bool) {
	if e.host == "" {
		return ioc.ParseRange(e.value)
	}
	if !isIP(e.host) {
		return netip.Prefix{}, false
	}
	return ioc.ParseRange(e.host)
}

func notLetter(r rune) bool { return r < 'a' || r > 'z' }

// titleWords returns the most English words in one segment of a path. An
// article's address spells out its title.
func titleWords(path string) (most int) {
	for segment := range strings.SplitSeq(strings.ToLower(path[:min(len(path), 200)]), "/") {
		if strings.Count(segment, "-")+strings.Count(segment, "_") < 2 {
			continue
		}
		n := 0
		for word := range strings.FieldsFuncSeq(segment, notLetter) {
			if len(word) > 2 && english.Has(word) {
				n++
			}
		}
		most = max(most, n)
	}
	return most
}

// inReverse reports whether a name begins as domains end, like that of an app or a package.
func inReverse(name string) bool {
	first, rest, _ := strings.Cut(name, ".")
	return (among(" com org net io ", first) || len(first) == 2 && strings.HasPrefix(rest, "com.")) && !among(" com org net ", ending(name)) || ending(name) == "android"
}

// isTemplate reports whether a path has a placeholder or a mask.
func isTemplate(path string) bool { return strings.ContainsAny(path, "[{*(") }

// inContentSystem reports whether a path lies in the folders of a content
// management system, where intruders put their files on other people's sites.
func inContentSystem(path string) bool {
	for _, folder := range [...]string{"/wp-", "/wordpress/", "/components/", "/modules/", "/plugins/", "/templates/", "/themes/", "/sites/", "/administrator/"} {
		if strings.Contains(path, folder) {
			return true
		}
	}
	return false
}

// standsIn reports whether the label of a site is one that authors make up.
func standsIn(label string) bool {
	label = strings.TrimRight(label, "123456789")
	for _, thing := range [...]string{"domain", "site", "server", "host", "company"} {
		if whose, ok := strings.CutSuffix(label, thing); ok && (whose == "" || among(" attacker target victim malicious your some my evil bad ", strings.TrimSuffix(whose, "-"))) {
			return true
		}
	}
	return among(" redacted victim companyname target attacker contoso example ", label) || len(label) >= 3 && strings.Trim(label, "x") == ""
}

// stockNames end the paths and keys that every system has.
const stockNames = " windows system system32 syswow64 drivers tasks temp tmp users public appdata local roaming locallow microsoft programdata program files" +
	" desktop documents downloads startup programs start software currentversion run runonce services currentcontrolset control winlogon explorer policies" +
	" classes clsid parameters environment lsa sam security shell userinit command default uninstall cryptography machineguid" +
	" cmd.exe powershell.exe rundll32.exe regsvr32.exe mshta.exe wscript.exe cscript.exe msiexec.exe schtasks.exe wmic.exe certutil.exe notepad.exe" +
	" reg.exe net.exe sc.exe ping.exe calc.exe ntdll.dll kernel32.dll comsvcs.dll ntds.dit hosts" +
	" bin sbin lib etc var log sh bash env python perl null passwd shadow crontab rc.local init.d cron.d resolv.conf .bashrc .ssh authorized_keys" +
	" library launchagents launchdaemons application "

// isStockPath reports whether a path or registry key, in lower case, exists on clean systems too.
func isStockPath(path string) bool {
	cut := strings.LastIndexAny(path, `\/`)
	folder, name := path[:max(cut, 0)], path[cut+1:]
	// Malware takes these names in other folders.
	if among(" svchost.exe explorer.exe lsass.exe services.exe winlogon.exe dllhost.exe conhost.exe ", name) {
		return strings.HasSuffix(folder, "system32") || name == "explorer.exe" && strings.HasSuffix(folder, "windows")
	}
	return among(stockNames, name) || strings.HasPrefix(path, "/proc/")
}
