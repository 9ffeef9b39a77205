"""What the assistant says in set words, in the local model's languages."""

from typing import NamedTuple


class SetReplies(NamedTuple):
    cannot: str
    cannot_rest: str
    rest_undone: str
    found_nothing: str
    did_nothing: str
    listening: str
    left_it: str
    done: str
    failed: str
    confirm: str
    cannot_include: str


REPLIES = {
    "English": SetReplies(
        cannot="Sorry, I have no tool for that.",
        cannot_rest="I have no tool for the rest.",
        rest_undone="I have not done the rest yet.",
        found_nothing="I found nothing.",
        did_nothing="I have not done or checked anything about that.",
        listening="I see.",
        left_it="All right, I did not do that.",
        done="Done.",
        failed="That did not work.",
        confirm="Do you want this: {}?",
        cannot_include='I could not fit "{}" in.',
    ),
    "French": SetReplies(
        cannot="Désolé, je n'ai pas d'outil pour cela.",
        cannot_rest="Je n'ai pas d'outil pour le reste.",
        rest_undone="Je n'ai pas encore fait le reste.",
        found_nothing="Je n'ai rien trouvé.",
        did_nothing="Je n'ai rien fait ni vérifié à ce sujet.",
        listening="Je vois.",
        left_it="D'accord, je ne l'ai pas fait.",
        done="C'est fait.",
        failed="Cela n'a pas fonctionné.",
        confirm="Voulez-vous ceci : {} ?",
        cannot_include="Je n'ai pas pu tenir compte de « {} ».",
    ),
    "Spanish": SetReplies(
        cannot="Lo siento, no tengo ninguna herramienta para eso.",
        cannot_rest="No tengo ninguna herramienta para lo demás.",
        rest_undone="Aún no he hecho lo demás.",
        found_nothing="No he encontrado nada.",
        did_nothing="No he hecho ni comprobado nada al respecto.",
        listening="Entiendo.",
        left_it="De acuerdo, no lo he hecho.",
        done="Hecho.",
        failed="No ha funcionado.",
        confirm="¿Quieres esto: {}?",
        cannot_include="No he podido incluir «{}».",
    ),
    "German": SetReplies(
        cannot="Dafür habe ich leider kein Werkzeug.",
        cannot_rest="Für den Rest habe ich kein Werkzeug.",
        rest_undone="Den Rest habe ich noch nicht erledigt.",
        found_nothing="Ich habe nichts gefunden.",
        did_nothing="Ich habe dazu nichts getan und nichts geprüft.",
        listening="Verstehe.",
        left_it="In Ordnung, ich habe es nicht getan.",
        done="Erledigt.",
        failed="Das hat nicht geklappt.",
        confirm="Möchtest du Folgendes: {}?",
        cannot_include="„{}“ konnte ich nicht berücksichtigen.",
    ),
    "Italian": SetReplies(
        cannot="Mi dispiace, non ho uno strumento per questo.",
        cannot_rest="Non ho uno strumento per il resto.",
        rest_undone="Non ho ancora fatto il resto.",
        found_nothing="Non ho trovato nulla.",
        did_nothing="Non ho fatto né controllato nulla al riguardo.",
        listening="Capisco.",
        left_it="Va bene, non l'ho fatto.",
        done="Fatto.",
        failed="Non ha funzionato.",
        confirm="Vuoi questo: {}?",
        cannot_include="Non ho potuto tenere conto di «{}».",
    ),
    "Portuguese": SetReplies(
        cannot="Desculpe, não tenho uma ferramenta para isso.",
        cannot_rest="Não tenho uma ferramenta para o resto.",
        rest_undone="Ainda não fiz o resto.",
        found_nothing="Não encontrei nada.",
        did_nothing="Não fiz nem verifiquei nada sobre isso.",
        listening="Entendo.",
        left_it="Está bem, não fiz isso.",
        done="Feito.",
        failed="Não funcionou.",
        confirm="Quer isto: {}?",
        cannot_include="Não consegui incluir «{}».",
    ),
}
