"""The words of simple times and lengths in French, Spanish, German, Italian and Portuguese, put into English.

Each language has its own table, as one word can mean two things: "dos" is 2 in Spanish and "of the" in Portuguese.
The English is only for the readers in this package. "h" is the unit that may be a length or a clock time, and "plus"
and "minus" join the minutes to an hour.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from deftool.assistant.language.times.saying import MONTHS, WEEKDAYS


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """Words without accents. A slash parts spellings, and an underscore stands for a space, hyphen or apostrophe."""

    numbers: str  # 1 to 19.
    tens: str  # 20 to 90.
    compound: str  # How those join, as in 35.
    weekdays: str
    months: str
    others: str  # Entries of `spellings=English`.


FRENCH = Vocabulary(
    numbers="un/une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize dix_sept "
    "dix_huit dix_neuf",
    tens="vingt trente quarante cinquante soixante soixante_dix quatre_vingt/quatre_vingts quatre_vingt_dix",
    compound="{ten}_{one}/{ten}_et_{one}",
    weekdays="lundi/lundis mardi/mardis mercredi/mercredis jeudi/jeudis vendredi/vendredis samedi/samedis "
    "dimanche/dimanches",
    months="janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    others="seconde/secondes=seconds mn=minutes heure/heures=h jour/jours=days semaine/semaines=weeks mois=months "
    "an/ans/annee=years demi/demie=half quart/quarts/le_quart=quarter et=plus moins/de_moins/plus_tot=minus "
    "plus/de_plus/encore/plus_tard=more a/vers=at dans=in pendant/pour=for de/d/du=of le/la/l=the ce/cet=this "
    "aujourd_hui=today demain=tomorrow apres_demain=day_after_tomorrow prochain/prochaine=next week_end=weekend "
    "matin/matins=morning apres_midi=afternoon soir/soirs=evening nuit=night cette_nuit=tonight midi=noon "
    "minuit=midnight chaque/tous_les/toutes_les=every en_semaine=weekdays er=st noel=christmas",
)
SPANISH = Vocabulary(
    numbers="un/uno/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciseis "
    "diecisiete dieciocho diecinueve",
    tens="veinte/veinti treinta cuarenta cincuenta sesenta setenta ochenta noventa",
    compound="{ten}{one}/{ten}_y_{one}",
    weekdays="lunes martes miercoles jueves viernes sabado/sabados domingo/domingos",
    months="enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    others="segundo/segundos=seconds minuto/minutos=minutes hora/horas=h dia/dias=days semana/semanas=weeks "
    "mes/meses=months ano/anos=years media/medio=half cuarto/cuartos=quarter y=plus menos=minus mas/mas_tarde=more "
    "a_las/a_la/las/para_las/al/a=at en/dentro_de=in por/para/durante=for de/del=of el/la=the este/esta=this "
    "hoy=today manana=tomorrow pasado_manana=day_after_tomorrow proximo/proxima/que_viene=next "
    "fin_de_semana=weekend de_la_manana/por_la_manana/en_la_manana=morning esta_manana=this_morning "
    "de_la_madrugada=am tarde/tardes/en_la_tarde=afternoon noche/noches/en_la_noche=night esta_noche=tonight "
    "mediodia=noon medianoche=midnight cada/todos_los/todas_las=every cada_manana/todas_las_mananas=every_morning "
    "entre_semana=weekdays en_punto=sharp navidad=christmas",
)
GERMAN = Vocabulary(
    numbers="ein/eins/eine/einer/einem/einen zwei drei vier funf/fuenf sechs sieben acht neun zehn elf zwolf/zwoelf "
    "dreizehn vierzehn funfzehn sechzehn siebzehn achtzehn neunzehn",
    tens="zwanzig dreissig vierzig funfzig sechzig siebzig achtzig neunzig",
    compound="{one}und{ten}",
    weekdays="montag dienstag mittwoch donnerstag freitag samstag/sonnabend sonntag",
    months="januar februar marz april mai juni juli august september oktober november dezember",
    others="sekunde/sekunden/sek=seconds minuten=minutes stunde/stunden/std=hours uhr=uhr tag/tage/tagen=days "
    "woche/wochen=weeks monat/monate/monaten=months jahr/jahre/jahren=years halbe/halben=half halb=30_to "
    "anderthalb/eineinhalb=1.5 viertel=quarter viertelstunde=quarter_hour vor=to nach=past und=and "
    "weniger/kurzer/fruher=minus mehr/langer/noch/spater=more um/gegen=at fur=for am/den=on "
    "diesen/dieses/diese=this heute=today morgen=tomorrow ubermorgen=day_after_tomorrow "
    "nachste/nachsten/nachstes=next wochenende=weekend fruh/morgens/am_morgen/vormittag/vormittags=morning "
    "heute_morgen=this_morning jeden_morgen=every_morning nachmittag/nachmittags=afternoon abend/abends=evening "
    "nacht/nachts=night mittag/mittags=noon mitternacht=midnight jeden/jede/jedes/alle=every taglich=daily "
    "werktags/wochentags=weekdays weihnachten=christmas",
)
ITALIAN = Vocabulary(
    numbers="un/uno/una due tre quattro cinque sei sette otto nove dieci undici dodici tredici quattordici quindici "
    "sedici diciassette diciotto diciannove",
    tens="venti/vent trenta/trent quaranta/quarant cinquanta/cinquant sessanta settanta ottanta novanta",
    compound="{ten}{one}",
    weekdays="lunedi martedi mercoledi giovedi venerdi sabato domenica",
    months="gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    others="secondo/secondi=seconds minuto/minuti=minutes ora/ore=hours giorno/giorni=days settimana/settimane=weeks "
    "mese/mesi=months anno/anni=years mezzo/mezza/mezz=half quarto/quarti=quarter e=plus meno/in_meno=minus "
    "in_piu/altri/ancora=more alle/alle_ore/all/per_le/a=at tra/fra=in per=for di/d/del/della=of il/la=the "
    "questo/questa=this oggi=today domani=tomorrow dopodomani=day_after_tomorrow domattina=tomorrow_morning "
    "prossimo/prossima=next fine_settimana=weekend mattina/mattino=morning stamattina=this_morning "
    "pomeriggio=afternoon sera=evening stasera=this_evening notte=night stanotte=tonight mezzogiorno=noon "
    "mezzanotte=midnight ogni/tutti_i/tutte_le=every natale=christmas",
)
PORTUGUESE = Vocabulary(
    numbers="um/uma dois/duas tres quatro cinco seis sete oito nove dez onze doze treze catorze/quatorze quinze "
    "dezesseis/dezasseis dezessete/dezassete dezoito dezenove/dezanove",
    tens="vinte trinta quarenta cinquenta sessenta setenta oitenta noventa",
    compound="{ten}_e_{one}",
    weekdays="segunda/segundas/segunda_feira terca/tercas/terca_feira quarta/quartas/quarta_feira "
    "quinta/quintas/quinta_feira sexta/sextas/sexta_feira sabado/sabados domingo/domingos",
    months="janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    others="segundo/segundos=seconds minuto/minutos=minutes hora/horas=h dia/dias=days semana/semanas=weeks "
    "mes/meses=months ano/anos=years meia/meio=half quarto=quarter e=plus menos=minus mais/mais_tarde=more "
    "as/a/ao=at para_as=to em/daqui_a/dentro_de=in por/para/durante=for de/da/do=of no/na/no_dia=on este/esta=this "
    "hoje=today amanha=tomorrow depois_de_amanha=day_after_tomorrow proximo/proxima/que_vem=next "
    "fim_de_semana=weekend manha/manhas=morning da_madrugada=am tarde/tardes=afternoon noite/noites=night "
    "esta_noite=tonight meio_dia=noon meia_noite=midnight cada/a_cada/todo/toda/todos_os/todas_as=every "
    "natal=christmas",
)


def translations(text: str) -> Iterator[str]:
    """The text as each language would have it. It must be in lower case, with no accents."""
    text = re.sub(r"(?<=[a-z])[-'](?=[a-z])", " ", text)
    for vocabulary in (FRENCH, SPANISH, GERMAN, ITALIAN, PORTUGUESE):
        # The "am" of "13 am" is not the German for "on".
        if (english := _translated(text, vocabulary)) != text and not english.endswith((" on", " at")):
            yield english


def _translated(text: str, vocabulary: Vocabulary) -> str:
    table = _table(vocabulary)
    tokens, english = re.findall(r"[a-z]+|[^a-z ]+", text), []
    while tokens:
        size = next((size for size in (4, 3, 2) if "_".join(tokens[:size]) in table), 1)
        english.append(table.get("_".join(tokens[:size]), tokens[0]))
        del tokens[:size]
    return " ".join(english).replace("_", " ")


@cache
def _table(vocabulary: Vocabulary) -> dict[str, str]:
    numbers = _spelled(vocabulary.numbers, range(1, 20))
    tens = _spelled(vocabulary.tens, range(20, 100, 10))
    table = numbers | tens | _spelled(vocabulary.weekdays, WEEKDAYS) | _spelled(vocabulary.months, MONTHS)
    for ten, many in tens.items():
        for one, few in numbers.items():
            if len(few) == 1:
                table |= _spelled(vocabulary.compound.format(ten=ten, one=one), [many[0] + few])
    for entry in vocabulary.others.split():
        spellings, english = entry.split("=")
        table |= _spelled(spellings, [english])
    return table


def _spelled(words: str, meanings: range | tuple[str, ...] | list[str]) -> dict[str, str]:
    pairs = zip(words.split(), meanings, strict=True)
    return {spelling: str(meaning) for spellings, meaning in pairs for spelling in spellings.split("/")}
