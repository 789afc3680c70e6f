package hbksl

import (
	"cmp"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/tfidf"
)

// A sense is a set of things that a word says about the values near it.
type sense uint32

const (
	hostile      sense = 1 << iota // a first-class keyword, or one for the attacker
	indicates                      // the word "indicator" itself
	enumerates                     // a second-class keyword, which announces values
	contacts                       // what malware does with an address
	installs                       // what malware does with a file or key
	namesHost                      // a word for a host
	namesSite                      // a word for a web site
	provides                       // a word for a business that serves anyone
	namesFile                      // a word for a file
	namesHash                      // a word for a file's hash
	namesRelease                   // a word for a version
	legitimate                     // the value is harmless
	victim                         // the value belongs to the attacked
	hijacked                       // the attacker took the value over
	imitates                       // the value that follows is the one imitated
	probes                         // the value is contacted to test the connection
	announces                      // points to a list that follows
	cites                          // the value is something to read, or the author's address
	bibliography                   // heads a list of references
	otherSection                   // heads a part that is no list of indicators
	filler                         // may stand between a value and its description
	breaks                         // parts a value from the description before it
	negates                        // reverses the next word
	opensPhrase                    // is the first of a pair of words in the lexicon

	supports = hostile | indicates | enumerates
	opposes  = legitimate | victim | hijacked
)

// senseNames are the names of the senses as features, in the order of their bits.
var senseNames = strings.Fields("hostile indicates enumerates contacts installs host site provides file hash release " +
	"legitimate victim hijacked imitates probes announces cites bibliography section")

// A meaning is an entry of the lexicon.
type meaning struct {
	sense sense
	kind  Kind
	names ioc.Type // what the hexadecimal digits beside it are, if no file's hash
}

// In the lists below, a word matches by its stem, a word after "=" only as
// written, and "_" joins a pair of words.

// firstClass holds the keywords that give an indicator its kind.
var firstClass = [...]struct {
	kind  Kind
	words string
}{
	{C2, "c2 =c2s c&c =c&cs cnc =cncs =c2c beacon callback and_control &_control command_control control_server command_server call_home phone_home"},
	{Phishing, "phishing spearphishing smishing lure typosquatting lookalike look_alike scam scammer fraudulent credential_harvesting"},
	{Backdoor, "backdoor implant =rat =rats webshell web_shell rootkit reverse_shell"},
	{Ransomware, "ransomware ransom encryptor extortion"},
	{Botnet, "botnet zombie ddos"},
	{Miner, "=miner =miners =mining cryptominer coinminer cryptojacking"},
	{Stealer, "stealer infostealer keylogger spyware skimmer"},
	{Downloader, "=downloader =downloaders dropper =loader =loaders stager"},
	{Exploit, "exploit =ek"},
	{Exfiltration, "exfiltrate exfil dropzone"},
	{Spam, "spam spammer malspam malvertising"},
	{Scanner, "=scanner =scanning brute bruteforce spraying"},
	{Proxy, "=proxy =proxies =tor"},
	{Malware, "malware malicious payload trojan trojanized worm =virus wiper maldoc shellcode weaponized"},
}

// otherDigits is the type of hexadecimal digits that are nothing to report.
const otherDigits ioc.Type = "other"

// digitLabels holds the labels of the things that look like a file's hash.
var digitLabels = map[ioc.Type]string{
	ioc.ImportHash:  "imphash import_hash imp_hash imports_hash import_table",
	ioc.JA3:         "=ja3",
	ioc.JA3S:        "=ja3s",
	ioc.Certificate: "thumbprint fingerprint =certificate =certificates =cert",
	otherDigits: "=key =iv =salt =nonce password =secret transaction_id =token =cookie =boundary =serial serial_number =guid =uuid =clsid =commit =ntlm =nt =lm transaction =txid =tx =txn" +
		" authentihash =authenticode =rich richhash =vhash =pehash =dhash =telfhash =gimphash =symhash =hassh =cdhash =impfuzzy =typeref" +
		" section_hash section_md5 icon_hash icon_md5 favicon banner_hash body_hash config_hash watermark =rc4 =aes128 =aes256" +
		" bot_id victim_id campaign_id session_id build_id machine_id device_id client_id user_id",
}

var senses = [...]struct {
	sense sense
	words string
}{
	{hostile, "=attacker =attackers =actor =actors adversary hostile suspicious fake rogue bogus =spoofed =spoofing sinkholed dga blocklist blacklist" +
		" legitimate_looking =operators =attacking =hardcoded hard_coded"},
	{indicates, "=ioc =iocs =indicator =indicators =indicadores =observables"},
	{enumerates, "=sample =samples infrastructure artifact artefact =block =blocked =ip =ips =url =urls =uri =uris =address =addresses =network" +
		" =sender =senders =registrant decoy"},
	{enumerates | namesHost, "domain subdomain hostname fqdn =server =servers =host =hosts =dns"},
	{enumerates | namesHash, "hash md5 =md5s sha sha1 sha2 sha256 sha512 checksum"},
	{contacts, "connect communicate =contacts =contacted =contacting download fetch retrieve resolve redirect =hosted =hosting =registered upload" +
		" send =sent request =served deliver staging =curl =wget =iwr =downloadstring =downloadfile =bitsadmin =certutil =mshta =webrequest =pointed =pointing =gate =panel =nslookup calls_to called_out"},
	{installs, "drop create write =written =wrote copy install save persist persistence =adds =added =stores =stored"},
	{namesSite, "site website webpage portal bank"},
	{provides, "provider =registrar =service =services =platform =platforms shortener =library =company app_store"},
	{namesFile, "=file =files filename archive attachment =named script"},
	{namesRelease, "version =ver =v =build =release =firmware =oid =section =fileversion =productversion =player =reader =chrome =firefox =java"},
	{legitimate, "legitimate =legit benign =clean harmless innocuous genuine =official whitelisted allowlisted false_positive known_good unmodified =original =real not_block" +
		" =abused =abuses =abusing =misused website_of"},
	{victim, "victim =targeted =targeting =targets =internal =local"},
	{hijacked, "=compromised =hacked =hijacked =breached =defaced watering_hole"},
	{imitates, "imitate impersonate mimic =mimicking =mimicked masquerade =spoofs =spoof =spoofing =typosquats resemble =posing =poses clone_of similar_to instead_of"},
	{probes, "=ping =pings =pinging =connectivity internet_connection internet_access"},
	{announces, "=following =follows =below =table"},
	{cites, "=see =refer =reference =references =source =sources =blog =blogpost =article =paper =whitepaper =writeup =documentation =advisory =published" +
		" =courtesy =freely look_up =copyright =please =visit =questions =inquiries =enquiries =subscribe =accessed =author =authors =thanks =credit =credits" +
		" more_information more_details further_information additional_information learn_more read_more =available contact_us our_team our_email =described =documented =outlined be_found our_github"},
	{bibliography, "=references =bibliography =endnotes =footnotes =sources =resources further_reading works_cited =referencias =links related_articles related_posts"},
	{otherSection, "conclusion =acknowledgements =acknowledgments =about =mitre =yara recommendation mitigation =introduction =summary disclaimer =contact"},
	{filler, "=a =an =the =is =are =was =were =which =also =both =been =has =have =had =itself =likely =probably =another"},
	{breaks, "=to =from =with =by =via =into =then =that =but =while =when =using =uses =used =use =through =for =on =in"},
	{negates, "=not =non =no =never"},
}

// lexicon maps a stem, a word after "=", or two stems joined by "_", to its meaning.
var lexicon = sync.OnceValue(func() map[string]meaning {
	lex := make(map[string]meaning)
	put := func(key string, m meaning) {
		m.sense |= lex[key].sense
		if m.kind == "" {
			m.kind = lex[key].kind
		}
		m.names = cmp.Or(m.names, lex[key].names)
		lex[key] = m
	}
	add := func(words string, m meaning) {
		for word := range strings.FieldsSeq(words) {
			if first, second, pair := strings.Cut(word, "_"); pair {
				put(tfidf.Stem(first), meaning{sense: opensPhrase})
				word = tfidf.Stem(first) + "_" + tfidf.Stem(second)
			} else if word[0] != '=' {
				word = tfidf.Stem(word)
			}
			put(word, m)
		}
	}
	for _, class := range firstClass {
		add(class.words, meaning{sense: hostile, kind: class.kind})
	}
	for _, class := range senses {
		add(class.words, meaning{sense: class.sense})
	}
	for t, words := range digitLabels {
		add(words, meaning{names: t})
	}
	return lex
})

// A term is a word with its stem and meaning.
type term struct {
	meaning
	stem string
}

// lookUp returns the term of a word in lower case.
func lookUp(word string) *term {
	lex, t := lexicon(), &term{stem: tfidf.Stem(word)}
	t.meaning = lex[t.stem]
	if exact, ok := lex["="+word]; ok {
		exact.sense |= t.sense & opensPhrase
		t.meaning = exact
	}
	return t
}

// moreTelling returns the kind that says more, a if they say as much.
func moreTelling(a, b Kind) Kind {
	if a == "" || a == Malware && b != "" {
		return b
	}
	return a
}

// moreExact returns the type that says more: a JA3 is called a fingerprint too.
func moreExact(a, b ioc.Type) ioc.Type {
	if a == "" || a == ioc.Certificate && b != "" {
		return b
	}
	return a
}
